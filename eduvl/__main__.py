from eduvl.cli.app import main

main()
