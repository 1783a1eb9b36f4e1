// Package textfile reads text as editors and shells save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// Read returns up to limit bytes of UTF-8 or UTF-16 as UTF-8, with no byte order marks and \n for each line end.
func Read(r io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return decode(data)
}

func decode(data []byte) (string, error) {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		order = binary.BigEndian
	}
	text := string(data)
	if order != nil {
		if len(data)%2 != 0 {
			return "", errors.New("it is UTF-16, and ends in the middle of a character")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i, line := range lines {
		// Files that were joined have a mark where each begins.
		if lines[i] = strings.TrimLeft(line, byteOrderMark); strings.Contains(lines[i], byteOrderMark) {
			return "", fmt.Errorf("line %d has a byte order mark inside it; were two files joined with no line end?", i+1)
		}
		content, _, _ := strings.Cut(line, "#")
		if strings.ContainsRune(line, 0) || !utf8.ValidString(content) {
			return "", fmt.Errorf("line %d is neither UTF-8 nor UTF-16", i+1)
		}
	}
	return strings.Join(lines, "\n"), nil
}
