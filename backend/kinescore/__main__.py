from kinescore.cli import main

raise SystemExit(main())
