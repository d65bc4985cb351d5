import sys

from bergamill.cli.main import main

sys.exit(main())
