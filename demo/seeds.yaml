vars: { site: "http://127.0.0.1:8000" }
start: ${site}/
http: { delay: 50ms }

follow: { get: .seed a, as: seed }
next: a.next

pages:
  seed:
    key: name
    fields:
      name: { get: h1, required: true }
      chinese: "[lang=zh]"
      price: [{ css: .price }, number]
      stock: [{ xpath: '//th[.="In stock"]/following-sibling::td' }, number]
      packed: [{ css: .packed }, date]
      tags: { get: .tags li, all: true }
