package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/machinegraph/machinegraph/cleanup"
)

// place is where the machines are.
type place struct {
	cloud string
	// scope holds the value of each cloud's flags, by name.
	scope    map[string]*string
	endpoint string
	noAuth   bool
	// skipSoftDelete is a policy, but one that the provider holds.
	skipSoftDelete bool
}

func (p *place) placeFlags(cmd *cobra.Command) {
	choiceFlag(cmd, &p.cloud, "cloud", "", "the cloud", cloudNames(anyCloud)...)
	p.scope = map[string]*string{}
	for _, c := range clouds() {
		for _, f := range c.flags {
			help := fmt.Sprintf("for %s; or $%s", c.name, strings.Join(f.variables, ", $"))
			if shared := cmd.Flags().Lookup(f.name); shared != nil {
				shared.Usage += "; " + help
			} else {
				p.scope[f.name] = cmd.Flags().String(f.name, "", help)
			}
		}
	}
	cmd.Flags().StringVar(&p.endpoint, "endpoint", "", "the `URL` of the cloud's API, or of a simulator")
	cmd.Flags().BoolVar(&p.noAuth, "no-auth", false, "with --endpoint: look up no credential, and contact nothing else")
}

func (p *place) check() error {
	chosen, ok := cloudNamed(p.cloud)
	if !ok {
		return errNoCloud()
	}
	return cmp.Or(p.checkScope(chosen), p.checkEndpoint())
}

// checkScope refuses another cloud's flags, and fills in the chosen one's from the environment.
func (p *place) checkScope(chosen cloudEntry) error {
	for _, c := range clouds() {
		for _, f := range c.flags {
			switch value := p.scope[f.name]; {
			case c.name == chosen.name:
				for _, variable := range f.variables {
					*value = cmp.Or(*value, os.Getenv(variable))
				}
				if *value == "" && f.simulated != "" {
					return usage("--%s is missing, and $%s is not set", f.name, f.variables[0])
				}
			case *value != "" && !chosen.takes(f.name):
				return usage("--%s is for %s, not %s", f.name, c.name, chosen.name)
			}
		}
	}
	return nil
}

func (p *place) checkEndpoint() error {
	p.endpoint = strings.TrimRight(p.endpoint, "/")
	switch target, err := url.Parse(p.endpoint); {
	case p.endpoint == "" && p.noAuth:
		return usage("--no-auth needs --endpoint")
	case p.endpoint == "":
	case err != nil || target.Host == "" || target.User != nil || target.Scheme != "http" && target.Scheme != "https":
		return usage("--endpoint is not an http or https URL with no user name") // It may hold a password, so it is not repeated.
	case target.Scheme == "http" && !p.noAuth:
		return usage("an http --endpoint needs --no-auth: credentials are not sent in the clear")
	}
	return nil
}

func (p *place) connect(ctx context.Context) (cleanup.Provider, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	chosen, _ := cloudNamed(p.cloud) // check has found it.
	return chosen.connect(ctx, p)
}

// confinedClient uses no proxy, and follows no redirect or link away from the endpoint.
func (p *place) confinedClient() *http.Client {
	endpoint, _ := url.Parse(p.endpoint) // check has parsed it.
	return &http.Client{Transport: confined{endpoint, &http.Transport{MaxIdleConnsPerHost: 16}}}
}

type confined struct {
	endpoint *url.URL
	next     http.RoundTripper
}

func (c confined) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != c.endpoint.Scheme || !strings.EqualFold(r.URL.Host, c.endpoint.Host) {
		return nil, fmt.Errorf("%s is not the endpoint, and --no-auth contacts nothing else", r.URL.Host)
	}
	return c.next.RoundTrip(r)
}
