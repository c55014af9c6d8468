from hcpn_cli.main import main

main()
