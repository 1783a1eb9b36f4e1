package awssim

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"net/http"
	"time"

	"github.com/machinegraph/machinegraph/cloudsim"
	"github.com/machinegraph/machinegraph/cloudsim/internal/kernel"
)

// timestamp is a time as EC2 writes it. Launch and attach times are cut to whole
// seconds, so a volume may seem to have been attached before it was created.
type timestamp time.Time

func wholeSeconds(t time.Time) timestamp { return timestamp(t.Truncate(time.Second)) }

func (t timestamp) MarshalText() ([]byte, error) {
	return time.Time(t).UTC().AppendFormat(nil, "2006-01-02T15:04:05.000Z"), nil
}

// succeeded is the answer of an action that has nothing to tell.
func succeeded() (any, error) {
	return struct {
		Return bool `xml:"return"`
	}{true}, nil
}

func respond(call cloudsim.Call, status int, root string, body any) kernel.Response {
	start := xml.StartElement{Name: xml.Name{Local: root}}
	if status == http.StatusOK {
		start.Name.Space = "http://ec2.amazonaws.com/doc/" + apiVersion + "/"
	}
	buffer := bytes.NewBufferString(xml.Header)
	if err := xml.NewEncoder(buffer).EncodeElement(body, start); err != nil {
		return kernel.Response{Status: http.StatusNotImplemented, Body: []byte(err.Error()), Unknown: true}
	}
	return kernel.Response{
		Status: status,
		Header: http.Header{"Content-Type": {"text/xml;charset=UTF-8"}, "X-Amzn-Requestid": {requestID(call)}},
		Body:   buffer.Bytes(),
	}
}

func requestID(call cloudsim.Call) string {
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", call.Dice>>32, call.Dice&0xffffffff)
}

// listing is what the descriptions of all kinds share.
type listing struct {
	Tags     []tagXML     `xml:"tagSet>item"`
	Operator *operatorXML `xml:"operator"`
	visibility
}

func (l listing) common() listing { return l }

type tagXML struct {
	Key   string `xml:"key"`
	Value string `xml:"value"`

	searchableAt time.Time
}

type operatorXML struct {
	Managed   bool   `xml:"managed"`
	Principal string `xml:"principal,omitempty"`
}
