package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"

	fastjson "github.com/segmentio/encoding/json"
	"go.etcd.io/bbolt"
)

// A stored value is its content and then a checksum of the key and that
// content, as bbolt has none of its own. A record's content is a line of JSON,
// and then its keys in the lists, each after its length.

func checksum(key, content []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, content)
}

func putContent(b *bbolt.Bucket, key, content []byte) error {
	return b.Put(key, binary.BigEndian.AppendUint32(content[:len(content):len(content)], checksum(key, content)))
}

func contentOf(key, value []byte) ([]byte, error) {
	end := len(value) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(value[end:]) != checksum(key, value[:end]) {
		return nil, damage{fmt.Errorf("the record %.40q fails its checksum", key)}
	}
	return value[:end], nil
}

func decode[T any](key, value []byte, into *T) error {
	content, err := contentOf(key, value)
	if err != nil {
		return err
	}
	line, _, _ := bytes.Cut(content, []byte("\n"))
	// Reading history is mostly decoding, which encoding/json does at a third of the speed.
	if err := fastjson.Unmarshal(line, into); err != nil {
		return damage{err}
	}
	return nil
}

func listKeysOf(tx *bbolt.Tx, b bucket, id string) (keys [][]byte, err error) {
	key := []byte(keyOf(id))
	value := b.in(tx).Get(key)
	if value == nil {
		return nil, nil
	}
	content, err := contentOf(key, value)
	for _, rest, _ := bytes.Cut(content, []byte("\n")); len(rest) > 0; {
		end := 2 + binary.BigEndian.Uint16(rest)
		keys, rest = append(keys, rest[2:end]), rest[end:]
	}
	return keys, err
}

func put[T any](b *bbolt.Bucket, key string, record T, listKeys ...[]byte) error {
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	content = append(content, '\n')
	for _, listKey := range listKeys {
		content = append(binary.BigEndian.AppendUint16(content, uint16(len(listKey))), listKey...)
	}
	return putContent(b, []byte(key), content)
}

func get[T any](b *bbolt.Bucket, key string, into *T) error {
	value := b.Get([]byte(key))
	if value == nil {
		return fmt.Errorf("it has no record of %s", key)
	}
	return decode([]byte(key), value, into)
}

func getInto[T any](b *bbolt.Bucket, id string, into *[]T) error {
	*into = append(*into, *new(T))
	return get(b, keyOf(id), &(*into)[len(*into)-1])
}

func getAll[T any](b *bbolt.Bucket, into *[]T) error {
	return b.ForEach(func(key, value []byte) error {
		*into = append(*into, *new(T))
		return decode(key, value, &(*into)[len(*into)-1])
	})
}
