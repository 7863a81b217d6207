complete -c sessgit -a '(sessgit completion words -- (commandline -opc)[2..-1] (commandline -ct | string collect -a) 2>/dev/null)'
