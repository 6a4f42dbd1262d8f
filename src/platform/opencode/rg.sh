#!/bin/sh
# Stands in for `rg --json [--glob=NAME] -- PATTERN .`. As ripgrep does, it searches an ignored file that a glob names.
for word; do
  case $word in --glob=!*) ;; --glob=*) name=${word#--glob=} ;; esac
done
shift $(($# - 2))
grep -rIh --include="${name:-*}" -e "$1" . | tr -cd '[:alnum:] \n' |
  sed 's/.*/{"type":"match","data":{"path":{"text":"file"},"lines":{"text":"&"},"line_number":1,"absolute_offset":0,"submatches":[]}}/'
