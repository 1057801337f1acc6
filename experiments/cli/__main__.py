from miners.experiments.cli import main

main()
