from trialsieve.cli import main

main()
