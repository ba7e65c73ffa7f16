import sys

if not sys.flags.safe_path:
    del sys.path[0]  # the working directory, where a project's own arxiv.py would be found before the library

from nightdesk.cli.main import main

main(prog_name="nightdesk")
