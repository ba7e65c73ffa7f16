from nightdesk.cli.main import main

main()
