from fragindex.cli.main import main

main()
