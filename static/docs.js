// Swagger UI on our own document. Without a validator's address, it asks no other host.

const domNode = document.getElementById("api");
SwaggerUIBundle({ domNode, url: domNode.dataset.url, validatorUrl: null });
