// Package cleanup deletes a cloud machine completely and safely: its VM, and
// the NICs, disks and addresses that are shown to be its own.
//
// An [Engine] works in passes. Each pass reads the cloud through a [Provider],
// decides with a pure function what may be done now, sends those calls, and
// returns a [Result]. It promises:
//
//   - Safe: only what is shown to be this machine's is deleted, by a call or by
//     the cloud's cascade.
//   - Complete: Done means that every owned resource was read to be gone.
//   - Stateless: any pass can be the first. Memory saves calls and time; losing
//     it loses no resource.
//   - Non-blocking: a pass never waits for the cloud to finish, and leaves no
//     goroutine behind.
//   - Explained: every resource that is left has a [Reason].
//   - Prompt: independent resources go in parallel, and each wait fits its cause.
//
// Three things are beyond it: the instant between a read and a delete, where
// the cloud has no conditional delete; a create or a stale read that outlasts
// the settle window; and, across a restart, a resource that is known only
// through its holder and whose mark the cloud refused.
package cleanup
