# `make N` gives each of N cases a folder of its own; `compare N` prints how each now differs from a new one.
set -eu
umask 022
list() (
  cd "$1"
  {
    find . -mindepth 1 ! -name '*~' ! -name 'ansible.*' \( -type d -printf '%P/ %m\n' -o -type l -printf '%P -> %l\n' -o -printf '%P %m x%n\n' \)
    find . -type f ! -name '*~' ! -name 'ansible.*' ! -name '*.bin' ! -name '*.tar' -exec grep -aHn '' {} + | cut -c3- | tr -c '\n -~' '?'
  } | sort
)
if [ "$1" = make ]; then
  mkdir -p new/empty new/full/sub
  (
    cd new
    printf 'one\ntwo\n' >a
    printf 'b' >b
    printf 'caf\351\n' >latin
    printf 'x\n' | tee full/x full/.hidden full/sub/y >/dev/null
    ln b hard
    ln -s a link
    ln -s full dirlink
    ln -s nowhere dangling
    tar cf t.tar full
    touch -t 200001010000 a
  )
  for i in $(seq 0 $(($2 - 1))); do cp -a new "$i"; done
else
  list new >new.txt
  for i in $(seq 0 $(($2 - 1))); do list "$i" | diff new.txt - | sed -n 's/^< /-/p; s/^> /+/p' | paste -sd ';' -; done
fi
