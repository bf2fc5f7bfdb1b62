receipt
