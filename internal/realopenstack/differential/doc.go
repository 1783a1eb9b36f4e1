// Package differential sends the same requests to openstacksim and to OpenStack's real
// services, and compares the answers. Where they differ, the simulator is wrong.
// `make test-openstack` runs it; without the services its tests are skipped.
package differential
