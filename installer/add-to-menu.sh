#!/bin/sh
# Adds the regdesk in this folder to your applications menu. Run it again if you move the folder.
set -eu
here=$(dirname "$(readlink -f "$0")")
entry="${XDG_DATA_HOME:-$HOME/.local/share}/applications/regdesk.desktop"
mkdir -p "$(dirname "$entry")"
quoted=$(printf %s "$here" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
{
    grep -v -e ^Exec= -e ^Icon= "$here/regdesk.desktop"
    printf 'Exec="%s/regdesk"\nIcon=%s/regdesk.svg\n' "$quoted" "$here"
} >"$entry"
echo "regdesk is in your menu. To take it out, delete $entry"
