'use strict';
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
    js.configs.recommended,
    {rules : {'eqeqeq' : 'error', 'no-shadow' : 'error', 'no-var' : 'error', 'strict' : ['error', 'global']}},
    {files : ['report/page/*.js'], languageOptions : {sourceType : 'module', globals : globals.browser}},
    {
        ignores : ['report/page/*.js'],
        languageOptions : {sourceType : 'commonjs', globals : {...globals.node, ...globals.browser}}
    },
];
