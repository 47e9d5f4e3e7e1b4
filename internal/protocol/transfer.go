package protocol

// TransferTask asks a probe's mover for one thing.
type TransferTask struct{}

// TransferResult answers a TransferTask.
type TransferResult struct{}
