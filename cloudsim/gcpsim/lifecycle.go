package gcpsim

import "github.com/machinegraph/machinegraph/cloudsim"

// insert runs the operation that makes a disk or an address. end gives the
// resource its status, or removes it if the call is to fail.
func (c *cloud) insert(x exchange, r resource, usual cloudsim.Span, end func()) any {
	b, takes := r.base(), x.Takes(usual)
	o := c.begin(x, b)
	b.inserting = true
	c.hide(b, min(takes, c.draw(c.Staleness.ReadMissesNew, "new", b)))
	c.kernel.After(takes, func() {
		b.inserting = false
		end()
		c.finish(o, x.failure)
	})
	return o.json(c)
}

// delete runs the operation that removes a disk or an address. ended runs
// afterwards, whether or not the resource went.
func (c *cloud) delete(x exchange, r resource, usual cloudsim.Span, ended func()) any {
	b := r.base()
	o := c.begin(x, b)
	b.deleting = true
	c.kernel.After(x.Takes(usual), func() {
		b.deleting = false
		if x.failure == nil {
			c.remove(r, cloudsim.ByCall, false)
		}
		ended()
		c.finish(o, x.failure)
	})
	return o.json(c)
}
