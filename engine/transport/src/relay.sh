# Starts `sh -c "$1"` in the background between two named pipes, and prints their folder.
# A sleeper holds both pipes open between the commands that feed and drain them. $2 is printed when the script ends.
folder=$(mktemp -d) && mkfifo "$folder/in" "$folder/out" || exit
echo "understudy:folder $folder"
exec </dev/null >/dev/null 2>&1 3<>"$folder/in" 4<>"$folder/out"
trap '' HUP
sleep 86400 &
echo $! >"$folder/sleeper"
exec 3<&- 4<&-
{ /bin/sh -c "$1"; printf %s "$2"; } <"$folder/in" >"$folder/out" 2>&1 &
