package main

import (
	"context"
	"slices"

	"cuttle.dev/bench/measure"
)

// The numbers of the fields in etcd's rpc.proto and kv.proto.
const (
	etcdKey, etcdValue, etcdVersion       = 1, 2, 4
	etcdRangeEnd, etcdKeysOnly, etcdFound = 2, 8, 2
	etcdOnSuccess, etcdPut                = 2, 2
)

// store writes objects straight to etcd, from where the API server lists and announces them like
// any others. Admitting a route takes it milliseconds, which tens of thousands would make minutes.
// The objects of one call may share a revision, and a watch that breaks among them misses the rest.
func (c *cluster) store(objects ...object) {
	const maxOperations = 128 // of a transaction
	for chunk := range slices.Chunk(objects, maxOperations) {
		var transaction []byte
		for _, o := range chunk {
			put := append(keyOf(o), field(etcdValue, []byte(o.json))...)
			transaction = append(transaction, field(etcdOnSuccess, field(etcdPut, put))...)
		}
		c.callEtcd("Txn", transaction)
	}
}

func (c *cluster) remove(o object) { c.callEtcd("DeleteRange", keyOf(o)) }

// erase removes, in one revision, the objects whose "namespace/name" has a prefix.
func (c *cluster) erase(k kind, prefix string) {
	c.callEtcd("DeleteRange", keyRange(k, prefix))
}

// unchanged counts those of the same objects that have been written only once.
func (c *cluster) unchanged(k kind, prefix string) (count int) {
	for number, found := range fields(c.callEtcd("Range", append(keyRange(k, prefix), boolField(etcdKeysOnly)...))) {
		if number != etcdFound {
			continue
		}
		for number, value := range fields(found) {
			if number == etcdVersion && slices.Equal(value, []byte{1}) {
				count++
			}
		}
	}
	return count
}

func keyOf(o object) []byte { return field(etcdKey, []byte(o.kind.etcdPrefix+o.namespace+"/"+o.name)) }

func keyRange(k kind, prefix string) []byte {
	from := k.etcdPrefix + prefix
	return append(field(etcdKey, []byte(from)), field(etcdRangeEnd, []byte(from+"\xff"))...)
}

func (c *cluster) callEtcd(method string, request []byte) (response []byte) {
	measure.Check(c.etcd.Invoke(context.Background(), "/etcdserverpb.KV/"+method, request, &response))
	return response
}
