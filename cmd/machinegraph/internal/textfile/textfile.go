// Package textfile reads text as editors and shells save it.
package textfile

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\ufeff"

// Read returns up to limit bytes of UTF-8, or of UTF-16 with a byte order mark, as UTF-8. It has no
// byte order marks and \n for each line end.
func Read(r io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", err
	}
	return checkLines(text)
}

func checkLines(text string) (string, error) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i, line := range lines {
		// Files that were joined have a mark where each begins.
		if lines[i] = strings.TrimLeft(line, byteOrderMark); strings.Contains(lines[i], byteOrderMark) {
			return "", fmt.Errorf("line %d has a byte order mark inside it; were two files joined with no line end?", i+1)
		}
		content, _, _ := strings.Cut(line, "#")
		if strings.ContainsRune(line, 0) || !utf8.ValidString(content) {
			return "", fmt.Errorf("line %d is neither UTF-8 nor UTF-16 with a byte order mark; save the file as UTF-8", i+1)
		}
	}
	return strings.Join(lines, "\n"), nil
}
