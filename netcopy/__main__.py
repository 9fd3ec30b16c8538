from netcopy.cli import main

main()
