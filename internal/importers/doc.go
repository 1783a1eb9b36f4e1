// Package importers tests the Cluster API adapter in CAPA and CAPG, both unmodified, and
// in a type of CAPZ's shape. It is a module outside go.work, so that it runs at their
// versions. See docs/cluster-api.md.
//
// Each provider has a file with the lines that its maintainers would add, and one with
// the outline of the reconciler around them.
package importers
