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
	if _, ok := given["namespace"]; ok && mistake == nil && (given["cloud"] != "aws" || given["convention"] != "capi") {
		mistake = usage("--namespace narrows nothing here: it is only for --cloud aws --convention capi")
	}
	if given["nothing-retained"] == "true" && mistake == nil && given["cloud"] == "azure" {
		mistake = usage("--nothing-retained has no effect on Azure, where no spec retains a disk")
	}
	return cmp.Or(err, mistake)
}
