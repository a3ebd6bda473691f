# Starts the cached agent $name, of $size bytes, after asking for it if it is missing or $reuse is false.
# Only a folder that is this user's alone will do.
uid=$(id -u) full=
for folder in "${HOME:-/dev/null}/.understudy" "/var/tmp/understudy-$uid" "/tmp/understudy-$uid" "/dev/shm/understudy-$uid"; do
  case $folder in */.understudy) [ -O "$HOME" ] || continue ;; esac
  [ -d "$folder" ] || case $(LC_ALL=C mkdir -m 700 "$folder" 2>&1) in *"No space"* | *quota*) full="$full $folder" ;; esac
  agent=$folder/$name
  set -f -- $(LC_ALL=C ls -ldn "$folder" "$agent" 2>/dev/null)
  case $1:$3 in drwx--[-S]---*:"$uid") ;; *) continue ;; esac
  case " $* " in *" -rwx------"*" $size "*) $reuse && [ -x "$agent" ] && exec "$agent" $flags 2>/dev/null ;; esac

  room=$(df -Pk "$folder" 2>/dev/null)
  set -- ${room#*"${IFS#??}"}
  [ "$4" -le $((size / 1024 + 64)) ] 2>/dev/null && { full="$full $folder"; continue; }
  part=$agent.$$
  # On a file system mounted noexec, nothing counts as executable.
  (: >"$part" && chmod 700 "$part") 2>/dev/null && [ -x "$part" ] || { rm -f "$part" 2>/dev/null; continue; }
  trap 'rm -f "$part"' EXIT
  trap 'exit 1' HUP PIPE TERM
  printf 'understudy:upload '
  for unpacker in lz4 gzip; do command -v $unpacker >/dev/null && printf "$unpacker "; done
  printf :
  uname -sm
  read -r sent unpacker
  if [ "$unpacker" ]; then head -c "$sent" | "$unpacker" -dc; else head -c "$sent"; fi >"$part" &&
    [ $(wc -c <"$part") -eq "$size" ] && mv -f "$part" "$agent" || exit
  exec "$agent" $flags 2>/dev/null
done
if [ "$full" ]; then
  echo "there is no space left for it in$full"
else
  echo "this user has no private folder in which programs may run"
fi
