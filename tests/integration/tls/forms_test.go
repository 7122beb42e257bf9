package tls

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// pair is a certificate and its key, as PEM. The openssl command makes what Go cannot.
type pair struct{ certificate, key string }

func openssl(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	result := h.Try(t, stdin, "openssl", args...)
	if result.Code != 0 {
		t.Fatalf("openssl %q: %s", args, result.Stderr)
	}
	return result.Stdout
}

func file(t *testing.T, content string) string { return h.WriteFile(t, t.TempDir(), "file", content) }

func newKey(t *testing.T, algorithm string, options ...string) string {
	args := []string{"genpkey", "-algorithm", algorithm}
	for _, option := range options {
		args = append(args, "-pkeyopt", option)
	}
	return openssl(t, "", args...)
}

func newP256(t *testing.T) string { return newKey(t, "EC", "ec_paramgen_curve:P-256") }

// certify takes extensions as lines of OpenSSL's config, and more arguments of `openssl x509`. A
// zero issuer makes it self-signed.
func certify(t *testing.T, issuer pair, name, key, extensions string, args ...string) pair {
	t.Helper()
	request := openssl(t, "", "req", "-new", "-config", os.DevNull, "-subj", "/CN="+name, "-key", file(t, key))
	signer := []string{"-key", file(t, key)}
	if issuer.key != "" {
		signer = []string{"-CA", file(t, issuer.certificate), "-CAkey", file(t, issuer.key)}
	}
	return pair{openssl(t, request, slices.Concat([]string{"x509", "-req", "-extfile", file(t, extensions)}, signer, args)...), key}
}

func block(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

// edit changes the elements of a SEQUENCE.
func edit(t *testing.T, der []byte, change func([]asn1.RawValue) []asn1.RawValue) []byte {
	var fields []asn1.RawValue
	_, err := asn1.Unmarshal(der, &fields)
	h.Must(t, err)
	der, err = asn1.Marshal(change(fields))
	h.Must(t, err)
	return der
}

// withoutVersion makes it version 1 and keeps its extensions. Its signature no longer fits.
func withoutVersion(t *testing.T, certificate string) string {
	return block("CERTIFICATE", edit(t, derOf(certificate), func(outer []asn1.RawValue) []asn1.RawValue {
		outer[0].FullBytes = edit(t, outer[0].FullBytes, func(fields []asn1.RawValue) []asn1.RawValue { return fields[1:] })
		return outer
	}))
}

// asVersion2 adds attributes and the public key (RFC 5958).
func asVersion2(t *testing.T, key string) string {
	var info struct {
		Algorithm asn1.RawValue
		Key       asn1.BitString
	}
	_, err := asn1.Unmarshal(derOf(openssl(t, key, "pkey", "-pubout")), &info)
	h.Must(t, err)
	return block("PRIVATE KEY", edit(t, derOf(key), func(fields []asn1.RawValue) []asn1.RawValue {
		fields[0].FullBytes = []byte{asn1.TagInteger, 1, 1}
		return append(fields, asn1.RawValue{Class: asn1.ClassContextSpecific, IsCompound: true},
			asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: 1, Bytes: append([]byte{0}, info.Key.Bytes...)})
	}))
}

func wrapped(text string, width int, separator string) string {
	b, _ := pem.Decode([]byte(text))
	lines := regexp.MustCompile(fmt.Sprintf(".{1,%d}", width)).FindAllString(base64.StdEncoding.EncodeToString(b.Bytes), -1)
	return strings.Join(slices.Concat([]string{"-----BEGIN " + b.Type + "-----"}, lines, []string{"-----END " + b.Type + "-----\n"}), separator)
}

// connect returns the output of a request by `openssl s_client`.
func (e *edge) connect(args ...string) string {
	e.t.Helper()
	return h.Try(e.t, h.Head("GET / HTTP/1.1", "Host: a.test", "Connection: close"), "openssl",
		append([]string{"s_client", "-connect", e.addr, "-servername", "a.test", "-ign_eof"}, args...)...).Stdout
}

const forPeer = "subjectAltName=DNS:peer.test\n"

func TestKeysAndCertificatesAreServedInAnyForm(t *testing.T) {
	e := newEdge(t)
	e.Apply(e.listener("a.test", "", e.ca.Issue("a.test"))...)
	own := func(key string, args ...string) pair { return certify(t, pair{}, "own", key, forPeer, args...) }
	ec, rsa, ed := own(newP256(t)), own(newKey(t, "RSA")), own(newKey(t, "ED25519"))
	threePrimes := own(newKey(t, "RSA", "rsa_keygen_primes:3"))
	sec1 := func(args ...string) string { return openssl(t, ec.key, append([]string{"ec"}, args...)...) }
	pkcs1 := func(p pair, change func([]asn1.RawValue) []asn1.RawValue) pair {
		return pair{p.certificate, block("RSA PRIVATE KEY", edit(t, derOf(openssl(t, p.key, "rsa", "-traditional")), change))}
	}
	forms := map[string]pair{
		"PKCS #1":                {rsa.certificate, openssl(t, rsa.key, "rsa", "-traditional")},
		"three primes":           threePrimes,
		"three primes, PKCS #1":  pkcs1(threePrimes, slices.Clone),
		"swapped primes":         pkcs1(rsa, func(f []asn1.RawValue) []asn1.RawValue { f[4], f[5] = f[5], f[4]; return f }),
		"a negative modulus":     pkcs1(rsa, func(f []asn1.RawValue) []asn1.RawValue { f[1].FullBytes, f[1].Bytes = nil, f[1].Bytes[1:]; return f }),
		"an exponent of 33 bits": own(newKey(t, "RSA", "rsa_keygen_pubexp:4294967297")),
		"SEC 1 after its curve":  {ec.certificate, openssl(t, "", "ecparam", "-name", "prime256v1") + sec1()},
		"no public half":         {ec.certificate, sec1("-no_public")},
		"explicit parameters":    {ec.certificate, sec1("-param_enc", "explicit")},
		"a hybrid point":         {ec.certificate, sec1("-conv_form", "hybrid")},
		"a compressed point":     own(sec1("-conv_form", "compressed")),
		"P-521":                  own(newKey(t, "EC", "ec_paramgen_curve:P-521")),
		"PKCS #8 v2, Ed25519":    {ed.certificate, asVersion2(t, ed.key)},
		"PKCS #8 v2, ECDSA":      {ec.certificate, asVersion2(t, ec.key)},
		"PKCS #8 v2, RSA":        {rsa.certificate, asVersion2(t, rsa.key)},
		"v1 with extensions":     {withoutVersion(t, ec.certificate), ec.key},
		"a negative serial":      own(ec.key, "-set_serial", "-5"),
		"a long serial":          own(ec.key, "-set_serial", "0x"+strings.Repeat("11", 40)),
		"no names":               certify(t, pair{}, "own", ec.key, ""),
		"RSA for encipherment":   certify(t, pair{}, "own", rsa.key, "keyUsage=keyEncipherment"),
		"one file":               {ec.key + ec.certificate, ec.certificate + ec.key},
	}
	for name, spell := range map[string]func(string) string{
		"CRLF":           func(text string) string { return wrapped(text, 76, "\r\n") },
		"lines of 253":   func(text string) string { return wrapped(text, 253, "\n") },
		"one line":       func(text string) string { return strings.Replace(wrapped(text, 1000, "\n"), "\n", "\n ", 1) },
		"indented":       func(text string) string { return "  " + wrapped(text, 64, "\n  ") },
		"empty lines":    func(text string) string { return wrapped(text, 64, "\n\n") },
		"Bag Attributes": func(text string) string { return "Bag Attributes\n    localKeyID: 01 00\n" + text },
	} {
		forms[name] = pair{spell(rsa.certificate), spell(rsa.key)}
	}
	for name, form := range forms {
		if ack := e.Offer(h.Secret("a.test-0", form.certificate, form.key)); len(ack.Failures) > 0 {
			t.Errorf("%s: %v", name, ack.Failures)
		}
		for _, version := range []string{"-tls1_2", "-tls1_3"} {
			h.Contains(t, name+version, e.connect(version), "HTTP/1.1 200")
		}
	}

	// Its signature is over the bytes that were given.
	old := forms["v1 with extensions"]
	e.Apply(h.Secret("a.test-0", old.certificate, old.key))
	h.Equal(t, "the certificate", e.dial(unverified("a.test")).State().PeerCertificates[0].Raw, derOf(old.certificate))

	const notSupported = "the key is not RSA of 2048 bits or more, ECDSA on the named curve"
	for unusable, why := range map[pair]string{
		own(newKey(t, "EC", "ec_paramgen_curve:secp256k1")):                           notSupported,
		own(newKey(t, "EC", "ec_paramgen_curve:brainpoolP384r1")):                     notSupported,
		own(sec1("-param_enc", "explicit")):                                           notSupported,
		own(newKey(t, "RSA", "rsa_keygen_pubexp:1099511627777")):                      "public exponent has over 33 bits",
		certify(t, pair{}, "own", ec.key, "keyUsage=keyAgreement"):                    "key usage lacks digitalSignature",
		{ec.certificate, sec1("-aes128", "-passout", "pass:x")}:                       "needs a password",
		{ec.certificate, openssl(t, ec.key, "pkey", "-aes128", "-passout", "pass:x")}: "needs a password",
		pkcs1(rsa, func(f []asn1.RawValue) []asn1.RawValue { f[3] = f[4]; return f }): "the private key is malformed",
	} {
		h.Contains(t, "the failures", fmt.Sprint(e.Offer(h.Secret("a.test-0", unusable.certificate, unusable.key)).Failures), why)
	}
}

func TestChainsOfPrivateCAs(t *testing.T) {
	t.Parallel()
	const isCA = "basicConstraints=CA:TRUE\n"
	root := func(key, extensions string) pair { return certify(t, pair{}, "root", key, extensions) }
	key, rsaKey := newP256(t), newKey(t, "RSA")
	type chain struct{ bundle, sent, key string }
	issued := func(ca pair, extensions string, args ...string) chain {
		return chain{ca.certificate, certify(t, ca, "peer", key, extensions, args...).certificate, key}
	}
	through := func(ca pair, extensions, leafExtensions string) chain {
		middle := certify(t, ca, "middle", newP256(t), extensions)
		return chain{ca.certificate, issued(middle, leafExtensions).sent + middle.certificate, key}
	}
	trusting := func(bundle string, c chain) chain { return chain{bundle, c.sent, c.key} }
	pss := func(salt string) []string {
		return []string{"-sigopt", "rsa_padding_mode:pss", "-sigopt", "rsa_pss_saltlen:" + salt}
	}
	forged := func(c chain) chain {
		der := derOf(c.sent)
		der[len(der)-1] ^= 1
		return chain{c.bundle, block("CERTIFICATE", der), c.key}
	}
	plain, rsa := root(newP256(t), isCA), root(rsaKey, isCA)
	pssOnly, largeExponent := root(newKey(t, "RSA-PSS"), isCA), root(newKey(t, "RSA", "rsa_keygen_pubexp:1099511627777"), isCA)
	const limits = isCA + "nameConstraints=critical,permitted;DNS:peer.test,permitted;IP:10.0.0.0/255.0.0.0,excluded;IP:10.9.0.0/255.255.0.0"
	limited := root(plain.key, limits)
	expired := certify(t, pair{}, "root", plain.key, isCA, "-not_before", "20200101000000Z", "-not_after", "20210101000000Z")
	middle := certify(t, plain, "middle", newP256(t), isCA)
	const at = "subjectAltName=DNS:peer.test,IP:"
	pinned := certify(t, pair{}, "pinned", key, forPeer+"basicConstraints=CA:FALSE")
	forMail := certify(t, pair{}, "pinned", key, forPeer+"extendedKeyUsage=emailProtection")

	for name, c := range map[string]struct {
		chain
		why string
	}{
		"PSS":                         {issued(rsa, forPeer, pss("digest")...), ""},
		"PSS with the longest salt":   {issued(rsa, forPeer, pss("max")...), ""},
		"the same, forged":            {forged(issued(rsa, forPeer, pss("max")...)), "signature failure"},
		"PSS with SHA-1":              {issued(rsa, forPeer, append(pss("max"), "-sha1")...), "signature failure"},
		"a CA's key for PSS only":     {issued(pssOnly, forPeer), ""},
		"a CA's large exponent":       {issued(largeExponent, forPeer), ""},
		"forged under that":           {forged(issued(largeExponent, forPeer)), "issuer public key"},
		"a CA of 2047 bits":           {issued(root(newKey(t, "RSA", "rsa_keygen_bits:2047"), isCA), forPeer), ""},
		"a CA on secp256k1":           {issued(root(newKey(t, "EC", "ec_paramgen_curve:secp256k1"), isCA), forPeer), "issuer public key"},
		"a CA of v1 with extensions":  {trusting(withoutVersion(t, plain.certificate), issued(plain, forPeer+"authorityKeyIdentifier=none")), ""},
		"a CA by its key usage":       {issued(root(plain.key, "keyUsage=keyCertSign"), forPeer), ""},
		"a permitted address":         {issued(limited, at+"10.1.2.3"), ""},
		"an intermediate's address":   {through(plain, limits, at+"10.1.2.3"), ""},
		"an address outside":          {issued(limited, at+"10.1.2.3,IP:11.1.2.3"), "permitted subtree violation"},
		"an address of IPv6":          {issued(limited, at+"a00::1"), "permitted subtree violation"},
		"an excluded address":         {through(limited, isCA, at+"10.9.2.3"), "excluded subtree violation"},
		"a bad name after an address": {issued(limited, at+"10.1.2.3,DNS:other.test"), "permitted subtree violation"},
		"an expired CA":               {issued(expired, forPeer), "certificate has expired"},
		"its renewal after it":        {trusting(expired.certificate+plain.certificate, issued(plain, forPeer)), ""},
		"its renewal before it":       {trusting(plain.certificate+expired.certificate, issued(plain, forPeer)), ""},
		"its intermediate beside it":  {trusting(expired.certificate+middle.certificate, issued(middle, forPeer)), ""},
		"a pinned certificate":        {chain{pinned.certificate, pinned.certificate, key}, ""},
		"what that has issued":        {issued(pinned, forPeer), "invalid CA certificate"},
		"a pinned one for mail":       {chain{forMail.certificate, forMail.certificate, key}, "purpose"},
		"a root for mail":             {issued(root(plain.key, isCA+"extendedKeyUsage=emailProtection"), forPeer), "purpose"},
		"a root's path length":        {through(root(plain.key, "basicConstraints=CA:TRUE,pathlen:1"), isCA, forPeer), ""},
		"beyond that":                 {through(root(plain.key, "basicConstraints=CA:TRUE,pathlen:0"), isCA, forPeer), "path length"},
		"a root's unknown extension":  {issued(root(plain.key, isCA+"1.2.3.4=critical,ASN1:NULL"), forPeer), "unhandled critical extension"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEdge(t)
			peer := parsePair(t, c.sent, c.key)
			e.Apply(append(e.listener("a.test", `client_auth: CLIENT_AUTH_REQUIRED client_cas: "ca"`, e.ca.Issue("a.test")), h.Secret("ca", c.bundle, ""))...)
			for _, version := range versions {
				err := e.try(withPair(peer, upTo(version, e.ca.ClientConfig("a.test"))))
				h.Equal(t, fmt.Sprint("refused, with ", err), err != nil, c.why != "")
			}

			backend := h.NewBackendWith(t, "secure", h.BackendOptions{TLS: &tls.Config{Certificates: []tls.Certificate{peer}}})
			e.Apply(append(e.listener("a.test", "", e.ca.Issue("a.test")), h.Endpoints("echo", backend.Addr),
				h.Cluster("echo", `tls {server_name: "peer.test" cas: "ca"}`))...)
			e.dial(e.ca.ClientConfig("a.test")).Get("/", "Host: a.test").Want(map[bool]int{true: 200, false: 502}[c.why == ""])
			e.AwaitOutput(c.why)
		})
	}
}

// parsePair is tls.X509KeyPair without its opinion of the certificates.
func parsePair(t *testing.T, chain, key string) (pair tls.Certificate) {
	for b, rest := pem.Decode([]byte(chain)); b != nil; b, rest = pem.Decode(rest) {
		pair.Certificate = append(pair.Certificate, b.Bytes)
	}
	var err error
	pair.PrivateKey, err = x509.ParsePKCS8PrivateKey(derOf(key))
	h.Must(t, err)
	return pair
}
