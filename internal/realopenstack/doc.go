// Package realopenstack holds the tests of the OpenStack provider on the real
// services, which "make test-openstack" starts. They are skipped unless
// OPENSTACK_CLOUDS names the clouds.yaml of such a start.
//
// Each test has a project of its own. The provider has a member's role there and
// goes through a proxy, and the truth is read with the admin's token. FULL=1 adds
// the tests that take long.
package realopenstack
