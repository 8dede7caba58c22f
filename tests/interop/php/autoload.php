<?php

declare(strict_types=1);

// Version 3.21 of the protobuf runtime sets dynamic properties, which PHP 8.2 deprecates.
error_reporting(E_ALL & ~E_DEPRECATED);

// The generated classes are in gen/, and Debian puts the runtime on the include path.
set_include_path(__DIR__ . '/gen' . PATH_SEPARATOR . get_include_path());
spl_autoload_register(function (string $class): void {
    if ($file = stream_resolve_include_path(strtr($class, '\\', '/') . '.php')) {
        require $file;
    }
});
