'use strict';
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
    js.configs.recommended,
    {rules : {'eqeqeq' : 'error', 'no-shadow' : 'error', 'no-var' : 'error', 'strict' : ['error', 'global']}},
    {files : ['report/*.js'], languageOptions : {sourceType : 'script', globals : globals.browser}},
    {
        ignores : ['report/*.js'],
        languageOptions : {sourceType : 'commonjs', globals : {...globals.node, ...globals.browser}}
    },
];
