from locant.cli.app import main

main()
