"""Starts cao-server, launches one session with the given arguments, and prints each pane as it changes."""
import json, os, socket, subprocess, sys, time

here, scripts = os.path.dirname(__file__), os.path.dirname(sys.executable)
os.environ["PATH"] = os.pathsep.join([here, scripts, os.environ["PATH"]])


def tmux(*words):
    return subprocess.run(["tmux", *words], capture_output=True, text=True, errors="replace").stdout


server = subprocess.Popen(["cao-server"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
while socket.socket().connect_ex(("127.0.0.1", 9889)):
    if server.poll() is not None:
        sys.exit("cao-server did not start")
    time.sleep(0.1)

launch, shown = subprocess.Popen(["cao", "launch", *sys.argv[1:]]), {}
while not launch.poll():
    for pane in tmux("list-panes", "-a", "-F", "#{pane_id}").split():
        screen = tmux("capture-pane", "-p", "-t", pane)
        if screen.strip() and screen != shown.get(pane):
            shown[pane] = screen
            print(json.dumps({"screen": screen}), flush=True)
    time.sleep(0.25)
sys.exit(launch.returncode)
