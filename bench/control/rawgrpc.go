package main

import (
	"crypto/tls"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/encoding/protowire"

	"cuttle.dev/bench/measure"
)

// dialRaw returns a connection whose calls take a []byte and fill a *[]byte. Its window is fixed, so
// a stream that is not read stalls its writer.
func dialRaw(address string, config *tls.Config) *grpc.ClientConn {
	return measure.Must(grpc.NewClient(address, grpc.WithTransportCredentials(credentials.NewTLS(config)),
		grpc.WithStaticStreamWindowSize(1<<18), grpc.WithStaticConnWindowSize(1<<18),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(rawCodec{}))))
}

func field(number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
}

func boolField(number protowire.Number) []byte {
	return append(protowire.AppendTag(nil, number, protowire.VarintType), 1)
}

// fields gives each field of a message with its content, or for a number with its encoding.
func fields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for len(message) > 0 {
			number, kind, size := protowire.ConsumeField(message)
			measure.Check(protowire.ParseError(size))
			value := message[protowire.SizeTag(number):size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			if !yield(number, value) {
				return
			}
			message = message[size:]
		}
	}
}

// rawCodec passes messages as bytes. Decoding a thousand snapshots would only measure Go.
type rawCodec struct{}

func (rawCodec) Name() string                        { return "proto" }
func (rawCodec) Marshal(message any) ([]byte, error) { return message.([]byte), nil }

func (rawCodec) Unmarshal(data []byte, message any) error {
	*message.(*[]byte) = data
	return nil
}
