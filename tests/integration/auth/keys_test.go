package auth

import (
	"bytes"
	"encoding/asn1"
	"encoding/pem"
	"math/big"
	"slices"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// Go has none of these kinds of key, so the openssl command makes them and signs.
func TestUncommonKeysVerifyTokens(t *testing.T) {
	t.Parallel()
	gateway := start(t, sharedJWT(nil))
	dir := t.TempDir()
	openssl := func(args string) string { return h.Run(t, "openssl", strings.Fields(args)...) }
	der := func(text string) []byte {
		block, _ := pem.Decode([]byte(text))
		return block.Bytes
	}
	ed448 := h.WriteFile(t, dir, "ed448", openssl("genpkey -algorithm ED448"))
	rsa := h.WriteFile(t, dir, "rsa", openssl("genpkey -algorithm RSA -pkeyopt rsa_keygen_pubexp:1099511627777"))
	info, pkcs1 := der(openssl("pkey -pubout -in "+ed448)), openssl("rsa -RSAPublicKey_out -in "+rsa)
	var numbers struct{ N, E *big.Int }
	must(asn1.Unmarshal(der(pkcs1), &numbers))

	for _, key := range []struct {
		file, alg, digest string
		configs           []object
	}{
		{ed448, "EdDSA", "", []object{{"jwks": keySet(object{"kty": "OKP", "crv": "Ed448", "x": encode(info[len(info)-57:])})}}},
		{rsa, "RS256", "-digest sha256", []object{
			{"jwks": keySet(object{"kty": "RSA", "n": encode(numbers.N.Bytes()), "e": encode(numbers.E.Bytes())})},
			{"publicKey": pkcs1},
		}},
	} {
		header := encode([]byte(toJSON(object{"alg": key.alg})))
		text := header + "." + encode([]byte(claims(nil)))
		signature := []byte(openssl("pkeyutl -sign -rawin " + key.digest + " -inkey " + key.file + " -in " + h.WriteFile(t, dir, "text", text)))
		for _, config := range slices.Concat(key.configs, []object{
			{"publicKey": openssl("pkey -pubout -in " + key.file)},
			{"publicKey": openssl("x509 -new -subj /CN=issuer -key " + key.file)},
		}) {
			gateway.Apply(filter("jwt", config))
			h.Get(t, gateway.URL, bearer(text+"."+encode(signature))).Want(200)
			for _, forged := range (list{
				header + "." + encode([]byte(claims(object{"sub": "root"}))) + "." + encode(signature),
				text + "." + encode(signature[1:]),
				text + "." + encode(make([]byte, len(signature))),
				text + "." + encode(bytes.Repeat([]byte{0xff}, len(signature))),
			}) {
				wantError(t, h.Get(t, gateway.URL, bearer(forged)), 401, "Invalid JWT: its signature is wrong")
			}
		}
	}
}

func TestPublicKeyMaySpellOutItsCurve(t *testing.T) {
	t.Parallel()
	issuer := newSigner("ES256", "")
	explicit := h.Try(t, issuer.pem(), "openssl", "ec", "-pubin", "-param_enc", "explicit").Stdout
	h.Get(t, start(t, filter("jwt", object{"publicKey": explicit})).URL, issuer.header(nil)).Want(200)
}
