"""`python -m depot_cli` is the `depot` command."""

from depot_cli.main import main

main()
