package store

import (
	"encoding/base64"
	"slices"
	"strings"
)

const tokenPrefix = "after:"

// Paging says how to cut one page from a listing.
type Paging struct {
	// Token is the one that came with the previous page, or empty.
	Token string
	// Size is the most items on a page. It must be positive.
	Size int
	// Ragged makes one page in four short or empty, as Dice decide, and lets a
	// full last page carry a token.
	Ragged bool
	Dice   uint64
	// EmptyFirst starts the listing with a page that has only a token.
	EmptyFirst bool
}

// Page returns the next items that pick accepts among the ordered ids, and the
// token for the page after them. It reports false if p.Token is not one of its own.
func Page[V any](ids []string, p Paging, pick func(id string) (V, bool)) (items []V, next string, ok bool) {
	cursor, ok := decode(p.Token)
	if !ok {
		return nil, "", false
	}
	if p.EmptyFirst && p.Token == "" {
		return nil, encode(""), true
	}
	size := p.Size
	short := p.Ragged && p.Dice%4 == 0
	if short {
		size = int(p.Dice >> 2 % uint64(size))
	}
	from, found := slices.BinarySearch(ids, cursor)
	if found {
		from++
	}
	for _, id := range ids[from:] {
		item, picked := pick(id)
		if !picked {
			continue
		}
		if len(items) == size {
			return items, encode(cursor), true
		}
		items, cursor = append(items, item), id
	}
	if p.Ragged && len(items) == p.Size {
		return items, encode(cursor), true
	}
	return items, "", true
}

func encode(cursor string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(tokenPrefix + cursor))
}

func decode(token string) (cursor string, ok bool) {
	if token == "" {
		return "", true
	}
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil {
		return "", false
	}
	return strings.CutPrefix(string(raw), tokenPrefix)
}
