package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// checkFlags refuses what the parser takes in silence although a part of it would have no effect:
// a second --live hides the first one's machines, and an unset shell variable widens --provider-id.
func checkFlags(cmd *cobra.Command, args []string) (mistake error) {
	if cmd.DisableFlagParsing {
		return nil
	}
	given := map[string]string{}
	err := cmd.Flags().ParseAll(args, func(f *pflag.Flag, value string) error {
		_, several := f.Value.(pflag.SliceValue)
		switch earlier, twice := given[f.Name]; {
		case strings.TrimSpace(value) == "":
			mistake = usage("--%s is empty", f.Name)
		case strings.HasPrefix(value, "--"):
			mistake = usage("--%s has no value: a flag follows it", f.Name)
		case twice && !several && value != earlier:
			mistake = usage("--%s is given twice, and takes one value", f.Name)
		}
		given[f.Name] = value
		return nil
	})
	chosen, known := cloudNamed(given["cloud"])
	if _, ok := given["namespace"]; ok && mistake == nil && (!chosen.namespaces || given["convention"] != "capi") {
		mistake = usage("--namespace narrows nothing here: it is only for --cloud %s --convention capi",
			inWords(cloudNames(func(c cloudEntry) bool { return c.namespaces }), "or"))
	}
	if given["nothing-retained"] == "true" && mistake == nil && known && !chosen.retainsDisks {
		mistake = usage("--nothing-retained has no effect on %s, where no spec retains a disk", chosen.title)
	}
	if given["skip-soft-delete"] == "true" && mistake == nil && !chosen.softDeletes {
		mistake = usage("--skip-soft-delete is only for --cloud %s", inWords(cloudNames(func(c cloudEntry) bool { return c.softDeletes }), "or"))
	}
	return cmp.Or(err, mistake)
}
