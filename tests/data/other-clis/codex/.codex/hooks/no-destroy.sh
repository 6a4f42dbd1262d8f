grep -q 'terraform destroy' || exit 0
echo 'destroy is for people' >&2
exit 2
