from upface.cli import main

main()
