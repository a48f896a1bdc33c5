package store

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"

	"go.etcd.io/bbolt"
)

// A stored value is JSON and then a checksum of the key and that JSON, as bbolt has none of its own.
func checksum(key, data []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, data)
}

func putJSON(b *bbolt.Bucket, key, data []byte) error {
	return b.Put(key, binary.BigEndian.AppendUint32(data[:len(data):len(data)], checksum(key, data)))
}

func jsonOf(key, value []byte) ([]byte, error) {
	end := len(value) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(value[end:]) != checksum(key, value[:end]) {
		return nil, damage{fmt.Errorf("the record %.40q fails its checksum", key)}
	}
	return value[:end], nil
}

func decode[T any](key, value []byte, into *T) error {
	data, err := jsonOf(key, value)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return damage{err}
	}
	return nil
}

func put[T any](b *bbolt.Bucket, key string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return putJSON(b, []byte(key), data)
}

func putAll[T any](b *bbolt.Bucket, records []T, key func(T) string) error {
	for _, record := range records {
		if err := put(b, key(record), record); err != nil {
			return err
		}
	}
	return nil
}

func get[T any](b *bbolt.Bucket, key string, into *T) error {
	value := b.Get([]byte(key))
	if value == nil {
		return fmt.Errorf("it has no record of %s", key)
	}
	return decode([]byte(key), value, into)
}

func getAll[T any](b *bbolt.Bucket, into *[]T) error {
	return b.ForEach(func(key, value []byte) error {
		var record T
		err := decode(key, value, &record)
		*into = append(*into, record)
		return err
	})
}
