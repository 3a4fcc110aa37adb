enter || exit
id=$(process script)
rm -rf -- "$holder"
# Its end closes the terminal, which hangs up on the scheduler's command.
kill -KILL "$id"
