<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>urn:mustfail:changes</id>
<title>mustfail: what each release changed</title>
<updated>{{ updated }}</updated>
<author><name>mustfail</name></author>
<link rel="self" href="changes.xml"/>
<link href="changes.html"/>
{%- for release in releases %}
<entry>
<id>urn:mustfail:changes:{{ release.column.id }}:{{ release.version }}</id>
<title>{{ release.column.title }} {{ release.version }}: {{ <changed of={release}/> }}</title>
<updated>{{ release.updated }}</updated>
<link href="releases/{{ release.column.id }}/{{ release.version }}.html"/>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>On {{ release.column.system }}{% if release.published %}, published {{ release.published }}{% endif %}.</p><ul>
{%- for step in release.changes %}
<li>{{ <claim of={step}/> }} ({{ step.probe }}): {{ <point of={step.before} root/> }} → {{ <point of={step.after} root/> }}{% if step.arrival %}. This is the arrival of {{ step.arrival }}{% if step.adjacent %}.{% endif %}{% endif %}{% if not step.adjacent %}. It may have changed in a release between these.{% endif %}</li>
{%- endfor %}
</ul></div></content>
</entry>
{%- endfor %}
</feed>
