# Starts the cached agent $name, of $size bytes, after asking for it if it is missing or $reuse is false.
# Only a folder that is this user's alone will do.
# Each program that runs here costs a host about as much as a task, so few do.
set -f; full=
for folder in "${HOME:-/dev/null}/.understudy" /var/tmp /tmp /dev/shm; do
  case $folder in */.understudy) [ -O "$HOME" ] || continue ;; *) folder=$folder/understudy-$(id -u) ;; esac
  agent=$folder/$name
  if [ -d "$folder" ] || ! refusal=$(LC_ALL=C mkdir -m 700 "$folder" 2>&1); then
    [ -d "$folder" ] || case $refusal in *"No space"* | *quota*) full="$full $folder" ;; esac
    set -- $(LC_ALL=C ls -ldn "$folder" "$agent" 2>/dev/null)
    case $1 in drwx--[-S]---*) [ -O "$folder" ] || continue ;; *) continue ;; esac
    case " $* " in *" -rwx------"*" $size "*) $reuse && [ -x "$agent" ] && exec "$agent" $flags 2>/dev/null ;; esac
  fi

  room=$(df -Pk "$folder" 2>/dev/null)
  set -- ${room#*"${IFS#??}"}
  [ "$4" -le $((size / 1024 + 64)) ] 2>/dev/null && { full="$full $folder"; continue; }
  part=$agent.$$
  # On a file system mounted noexec, nothing counts as executable.
  { true >"$part" && chmod 700 "$part"; } 2>/dev/null && [ -x "$part" ] || { rm -f "$part" 2>/dev/null; continue; }
  trap 'rm -f "$part"' EXIT
  trap 'exit 1' HUP PIPE TERM
  printf 'understudy:upload '
  for unpacker in lz4 gzip; do command -v $unpacker >/dev/null && printf "$unpacker "; done
  printf :
  uname -sm
  read -r sent unpacker
  # Both unpackers check what they write, but lz4 takes no input at all for an empty file.
  if [ "$unpacker" ]; then
    head -c "$sent" | "$unpacker" -dc >"$part" && [ -s "$part" ]
  else
    head -c "$sent" >"$part" && [ $(wc -c <"$part") -eq "$size" ]
  fi && mv -f "$part" "$agent" || exit
  exec "$agent" $flags 2>/dev/null
done
if [ "$full" ]; then
  echo "there is no space left for it in$full"
else
  echo "this user has no private folder in which programs may run"
fi
