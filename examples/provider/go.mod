module github.com/machinegraph/machinegraph/examples/provider

go 1.26.0

require github.com/machinegraph/machinegraph v0.0.0-00010101000000-000000000000

require (
	github.com/cenkalti/backoff/v4 v4.3.0 // indirect
	golang.org/x/sync v0.18.0 // indirect
	golang.org/x/time v0.12.0 // indirect
)

replace github.com/machinegraph/machinegraph => ../..
