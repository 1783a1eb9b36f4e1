package facts

import (
	"fmt"
	"io"
	"net/http"
)

// MaxReplyBytes stops a reply that never ends. A page of a thousand instances has under a tenth of it.
const MaxReplyBytes = 128 << 20

// BoundReply makes the reading of a response fail past [MaxReplyBytes]. It
// refuses and closes one that says it is longer.
func BoundReply(response *http.Response) error {
	if response.ContentLength > MaxReplyBytes {
		_ = response.Body.Close() // It was refused anyway.
		return errTooLong()
	}
	response.Body = &boundedBody{ReadCloser: response.Body, left: MaxReplyBytes}
	return nil
}

func errTooLong() error { return fmt.Errorf("the reply is longer than %d MiB", MaxReplyBytes>>20) }

type boundedBody struct {
	io.ReadCloser
	left int
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.left -= n; b.left < 0 {
		return 0, errTooLong()
	}
	return n, err
}
