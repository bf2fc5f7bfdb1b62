from reflectgit.clients import protocol

CLIENTS = {name: client.ABOUT for name, client in protocol.all_clients().items()}
