"""One module for each client, named after it. Each follows `clients.protocol.Client`."""
