from infiniops.cli import main

main()
