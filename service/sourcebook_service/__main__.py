"""`python -m sourcebook_service`, for where the `sourcebook` command is not on the path."""

import sys

from sourcebook_service.cli import main

if __name__ == "__main__":
    sys.exit(main())
